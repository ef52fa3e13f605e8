import { DataFolder, type Settings } from '#runtime';
import { Ballast } from './ballast.js';
import { DiskReserve } from './disk-reserve.js';
import { CACHE_FOLDER } from './file-cache.js';
import { SCRATCH_FOLDER } from './scratch-space.js';

/** Locks the data folder for this instance, and frees what the last one left, before any database needs the room. */
export async function takeDataFolder({ dataDir, diskReserveBytes }: Settings): Promise<DataFolder> {
  const dataFolder = new DataFolder(dataDir);
  await new Ballast(dataFolder, new DiskReserve(dataDir, diskReserveBytes)).releaseIfNeeded();
  dataFolder.lock('serve');
  for (const name of [SCRATCH_FOLDER, CACHE_FOLDER]) dataFolder.emptied(name);
  return dataFolder;
}
