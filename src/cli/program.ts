import { Command, Option } from 'commander';
import { type Role, Settings, packageVersion } from '#runtime';
import { SCOPES } from '../access/index.js';
import type { ConnectionOptions } from './client/connection.js';
import type { AudienceOptions, EventOptions } from './client/import-commands.js';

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
  return connected(command).option(
    '--charset <name>',
    "the file's encoding, such as shift_jis, if it has no byte-order mark",
  );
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
    .command('keys')
    .description('manage API keys')
    .command('create')
    .description('print a new API key')
    .requiredOption('--user <name>', 'whose key it is')
    .requiredOption('--scopes <list>', `separated by commas: ${SCOPES.join(', ')}`)
    .action(async (options: { user: string; scopes: string }) =>
      (await import('./store-commands.js')).createKey(settings(), options),
    );

  const importing = program
    .command('import')
    .description('upload a file to a running service, and follow the import');
  uploading(importing.command('audience <campaign> <file>'))
    .description("import a campaign's list of users: .csv, .tsv, .txt or .json, gzipped or not")
    .addOption(new Option('--mode <mode>').choices(['replace', 'add', 'remove']).makeOptionMandatory())
    .option('--dry-run', 'count, and change nothing')
    .option('--allow-shrink', 'let a replace leave under half of the audience')
    .option('--column <name>', 'the heading over the ids, if not user_id')
    .option('--no-header', 'take the first column of a file that has no header')
    .action(async (campaign: string, file: string, options: AudienceOptions) =>
      (await import('./client/import-commands.js')).importAudience(settings(), campaign, file, options),
    );
  uploading(importing.command('events <file>'))
    .description('import a history of events: .csv, .tsv or .jsonl, gzipped or not')
    .option('--time-zone <zone>', 'the zone of times without an offset')
    .addOption(
      new Option('--date-order <order>', 'how to read dates such as 01/02/2027').choices(['dmy', 'mdy']),
    )
    .addOption(
      new Option('--decimal <mark>', 'how to read amounts such as 1,234').choices(['point', 'comma']),
    )
    .action(async (file: string, options: EventOptions) =>
      (await import('./client/import-commands.js')).importEvents(settings(), file, options),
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
