// CI runs each fault file on one database, where that leaves no assertion out. The file's own text says which.
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const DECLARATION = /^\/\/ Database: (\w+)/m;
const FOR_MYSQL = /\bMYSQL_URL\b|\bproxies\.sql\b|\bnewMysqlUser\b/;
const FOR_SQLITE = /!MYSQL_URL\b|\bMYSQL_URL\) return\b|\bMYSQL_URL (===|\? \w+\.skip\b)/;

/** A stack's files are in a folder on SQLite and on S3 on MySQL, unless it says where it wants them. */
const needsFolder = (source) => /\bfilesFolder\b/.test(source) && !/\bs3: false\b/.test(source);

/**
 * A file runs on MySQL, as production does, and on SQLite too if its code tells the two apart. The comment
 * `// Database: sqlite` or `// Database: mysql` picks one, and is refused if the file has code for the other alone.
 */
export function databasesOf(name, source) {
  const hasCodeFor = {
    mysql: FOR_MYSQL.test(source),
    sqlite: FOR_SQLITE.test(source) || needsFolder(source),
  };
  const declared = DECLARATION.exec(source)?.[1];
  if (declared === undefined) return hasCodeFor.mysql || hasCodeFor.sqlite ? ['mysql', 'sqlite'] : ['mysql'];
  const other = { mysql: 'sqlite', sqlite: 'mysql' }[declared];
  if (other === undefined)
    throw new Error(`${name} declares ${declared}, which is neither mysql nor sqlite.`);
  if (hasCodeFor[other])
    throw new Error(`${name} declares ${declared}, so its code for ${other} would never run.`);
  return [declared];
}

/** The names of the fault files, by the database that each runs on. */
export function faultFilesByDatabase() {
  const files = { mysql: [], sqlite: [] };
  for (const name of globSync('**/*.e2e.ts', { cwd: import.meta.dirname })) {
    const source = readFileSync(join(import.meta.dirname, name), 'utf8');
    for (const database of databasesOf(name, source)) files[database].push(name);
  }
  return files;
}
