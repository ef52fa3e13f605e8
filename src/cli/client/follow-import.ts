import { type Client, JobError, type Schemas } from '#client';
import { StartupError } from '#runtime';
import { describeFailure } from './import-report.js';

type Import = Schemas['Import'];

/** Waits for an import to be done, and throws its errors if it fails. */
export async function followImport(
  client: Client,
  { id }: Import,
  onProgress?: (latest: Import) => void,
): Promise<Import> {
  try {
    return await client.follow('/v1/imports/{id}', { params: { path: { id } }, onProgress });
  } catch (error) {
    throw error instanceof JobError
      ? new StartupError(describeFailure(error.job as Import).join('\n'))
      : error;
  }
}
