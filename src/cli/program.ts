import { Command, Option } from 'commander';
import { type Role, Settings, packageVersion } from '#runtime';
import { SCOPES } from '../access/index.js';
import type { ConnectionOptions } from './client/connection.js';
import type { AudienceOptions, EventOptions, RevertOptions } from './client/import-commands.js';

function settings(role?: Role): Settings {
  return new Settings(process.env, role);
}

/** Options of the commands that call a running service. */
function connected(command: Command): Command {
  return command
    .addOption(
      new Option('--url <url>', "the service's address (default: from HOST and PORT)").env('ENDCAP_URL'),
    )
    .addOption(
      new Option(
        '--key <key>',
        'an API key (default: ENDCAP_ADMIN_KEY, or a passing one from the stores)',
      ).env('ENDCAP_KEY'),
    );
}

function uploading(command: Command): Command {
  return connected(command)
    .option('--charset <name>', "the file's encoding, such as shift_jis, if it has no byte-order mark")
    .option('--sheet <name>', 'the sheet to read, where a workbook has several that are filled')
    .addOption(
      new Option('--hidden-rows <rule>', 'what to do with hidden or filtered rows').choices(['skip', 'read']),
    )
    .option('--where <heading:value>', 'read only the rows with this value')
    .option('--dry-run', 'show what is read, and change nothing');
}

function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

/** Each command loads its own code, so that a small one does not wait for all of Nest. */
export function createProgram(): Command {
  const program = new Command('endcap')
    .description('A campaign backend: feeds, budgets and reports.')
    .version(packageVersion());

  program
    .command('serve')
    .description('run the service')
    .addOption(
      new Option('--role <role>', 'api runs no queue consumers; worker answers only health and metrics')
        .choices(['all', 'api', 'worker'])
        .default('all'),
    )
    .action(async ({ role }: { role: Role }) => (await import('../server/index.js')).serve(settings(role)));

  program
    .command('local')
    .description('run only the embedded stores, and print the settings that join a serve to them')
    .action(async () => (await import('./store-commands.js')).local(settings()));

  program
    .command('migrate')
    .description('create or upgrade the tables and queues')
    .action(async () => (await import('./store-commands.js')).migrate(settings()));

  program
    .command('export <folder>')
    .description("write a stopped deployment's whole state to a new folder")
    .option(
      '--data-dir <folder>',
      'the data folder of another instance that did not stop cleanly (repeatable)',
      collect,
    )
    .action(async (folder: string, { dataDir = [] }: { dataDir?: string[] }) =>
      (await import('./backup-commands.js')).exportTo(settings(), folder, dataDir),
    );

  program
    .command('restore <folder>')
    .description('load an export into empty stores')
    .action(async (folder: string) => (await import('./backup-commands.js')).restoreFrom(settings(), folder));

  program
    .command('keys')
    .description('manage API keys')
    .command('create')
    .description('print a new API key')
    .requiredOption('--user <name>', 'whose key it is')
    .requiredOption('--scopes <list>', `separated by commas: ${SCOPES.join(', ')}`)
    .option('--advertiser-id <id>', "keep it to this advertiser's own things")
    .option('--expires-at <time>', 'when it stops working, such as 2027-06-30T00:00:00Z')
    .action(async (options: { user: string; scopes: string }) =>
      (await import('./store-commands.js')).createKey(settings(), options),
    );

  const segments = program.command('segments').description('manage the lists that campaigns share');
  connected(segments.command('create <id>'))
    .description('make an empty segment, for "import segment" to fill')
    .option('--name <name>', 'what the console calls it (default: its id)')
    .option('--opt-out', 'exclude its users from every campaign')
    .action(async (id: string, options: ConnectionOptions) =>
      (await import('./client/segment-commands.js')).createSegment(settings(), id, options),
    );
  connected(segments.command('list'))
    .description('list the segments, each with its name and size')
    .action(async (options: ConnectionOptions) =>
      (await import('./client/segment-commands.js')).listSegments(settings(), options),
    );

  const importing = program
    .command('import')
    .description('upload files to a running service, list its imports, and undo them');
  uploadingList(importing.command('audience <campaign> <file>'))
    .description("import a campaign's list of users: .csv, .tsv, .xlsx, .txt or .json, gzipped or not")
    .option('--allow-untargeted', 'store the list although the campaign is not targeted')
    .action(async (campaign: string, file: string, options: AudienceOptions) =>
      (await import('./client/import-commands.js')).importList(settings(), { campaign }, file, options),
    );
  uploadingList(importing.command('segment <segment> <file>'))
    .description("import a segment's users, from the same kinds of file")
    .action(async (segment: string, file: string, options: AudienceOptions) =>
      (await import('./client/import-commands.js')).importList(settings(), { segment }, file, options),
    );
  uploading(importing.command('events <file>'))
    .description('import a history of events: .csv, .tsv, .xlsx or .jsonl, gzipped or not')
    .option(
      '--map <field:heading>',
      'read a field from a column, or from none as in value: (repeatable)',
      collect,
    )
    .option('--map-type <value:type>', 'read a value as a type, or skip its rows (repeatable)', collect)
    .option('--type <type>', 'the type of every row')
    .option('--no-header', 'the file has no header, and its headings are 1, 2 and so on')
    .addOption(
      new Option('--overlap <rule>', 'without ids: whether rows equal to imported ones are added').choices([
        'skip',
        'keep',
      ]),
    )
    .option('--time-zone <zone>', 'the zone of times without an offset')
    .option('--time-format <pattern>', 'a strptime pattern, for times in an unusual spelling')
    .addOption(
      new Option('--date-order <order>', 'how to read dates such as 01/02/2027').choices(['dmy', 'mdy']),
    )
    .addOption(
      new Option('--decimal <mark>', 'how to read amounts such as 1,234').choices(['point', 'comma']),
    )
    .action(async (file: string, options: EventOptions) =>
      (await import('./client/import-commands.js')).importEvents(settings(), file, options),
    );
  connected(importing.command('list [campaign]'))
    .description("list a campaign's imports, or without one the imports of events, newest first")
    .option('--segment <id>', "list a segment's imports")
    .action(async (campaign: string | undefined, options: ConnectionOptions) =>
      (await import('./client/import-commands.js')).listImports(settings(), campaign, options),
    );
  connected(importing.command('revert <id>'))
    .description("undo an import: take a history's events out, or put a list back as it was before")
    .option('--confirm', 'take out the events that a failed revert has described')
    .action(async (id: string, options: RevertOptions) =>
      (await import('./client/import-commands.js')).revertImport(settings(), id, options),
    );

  connected(program.command('demo'))
    .description('fill a running service with generated campaigns, lists, spend and a year of events')
    .action(async (options: ConnectionOptions) => (await import('./demo/demo.js')).demo(settings(), options));

  program
    .command('openapi')
    .description('print the OpenAPI document')
    .action(async () => (await import('../server/index.js')).printOpenApi());

  return program;
}

function uploadingList(command: Command): Command {
  return uploading(command)
    .addOption(new Option('--mode <mode>').choices(['replace', 'add', 'remove']).makeOptionMandatory())
    .option('--allow-shrink', 'let a replace leave under half of the audience, or none of it')
    .option('--skip-empty', 'pass over rows without an id')
    .option('--if-version <number>', 'fail if the list has changed since the dry run that printed this')
    .option('--column <name>', 'the heading over the ids, if not user_id')
    .option('--no-header', 'take the first column of a file that has no header');
}
