// The plain way to count spend, which Endcap is compared with: Fastify, zod, and one Lua script on Redis.
// It checks no key, and feeds no ledger and no analytics.
import Fastify from 'fastify';
import { Redis } from 'ioredis';
import { z } from 'zod';

/** Takes four arguments for each spend, and answers a digit for each: its place in `RESULTS`. */
const SPEND_SCRIPT = `
  local outcomes = {}
  for i = 1, #ARGV, 4 do
    local id, campaign, micros, user = ARGV[i], ARGV[i + 1], ARGV[i + 2], ARGV[i + 3]
    local seen, left = 'seen:' .. campaign .. '/' .. id, 'left:' .. campaign
    local outcome = '0'
    if not redis.call('SET', seen, '1', 'NX', 'EX', '900') then
      outcome = '1'
    elseif redis.call('DECRBY', left, micros) < 0 then
      redis.call('INCRBY', left, micros)
      redis.call('DEL', seen)
      outcome = '2'
    else
      redis.call('XADD', 'spends', '*', 'id', id, 'campaign', campaign, 'micros', micros, 'user', user)
    end
    outcomes[#outcomes + 1] = outcome
  end
  return table.concat(outcomes)`;

const RESULTS = [{ status: 'accepted' }, { status: 'duplicate' }, { status: 'refused', reason: 'exhausted' }];
const RESULT_TEXTS = RESULTS.map((result) => JSON.stringify(result));

const idSchema = z.string().min(1).max(128);
const spendSchema = z.strictObject({
  id: idSchema,
  campaignId: z.string().regex(/^[\w-]{1,64}$/),
  amount: z.string().regex(/^\d{1,9}(\.\d{1,6})?$/),
  userId: idSchema.optional(),
});
const batchSchema = z.strictObject({ items: z.array(spendSchema).min(1).max(1000) });

const redis = new Redis({ host: '127.0.0.1', port: Number(process.argv[2]) });
const scriptHash = await redis.script('LOAD', SPEND_SCRIPT);

/** Exact, since an amount has at most 15 digits. */
const microsOf = (amount) => String(Math.round(Number(amount) * 1e6));

function charge(spends) {
  const args = [];
  for (const { id, campaignId, amount, userId = '' } of spends)
    args.push(id, campaignId, microsOf(amount), userId);
  return redis.evalsha(scriptHash, 0, args);
}

/** Quicker than a call for each spend, with or without ioredis's auto-pipelining, and than groups of 16 or 64. */
const MAX_GROUP = 32;
let group;

function sendGroup() {
  group?.outcomes.resolve(charge(group.spends));
  group = undefined;
}

/** Spends that arrive together share a call of the script, and Redis works on one group while the next is read. */
async function chargeInGroup(spend) {
  if (group === undefined) {
    group = { spends: [], outcomes: Promise.withResolvers() };
    setImmediate(sendGroup);
  }
  const { spends, outcomes } = group;
  const place = spends.push(spend) - 1;
  if (spends.length === MAX_GROUP) sendGroup();
  return (await outcomes.promise)[place];
}

const app = Fastify();
// Without Fastify's search for prototype keys, which zod's strict objects refuse anyway.
app.addContentTypeParser(
  'application/json',
  { parseAs: 'string' },
  app.getDefaultJsonParser('ignore', 'ignore'),
);

app.put('/caps/:campaignId/:amount', ({ params }) =>
  redis.set(`left:${params.campaignId}`, microsOf(params.amount)),
);

app.post('/v1/spend', async ({ body }, reply) => {
  const outcome = await chargeInGroup(spendSchema.parse(body));
  reply.type('application/json');
  return RESULT_TEXTS[outcome];
});

app.post('/v1/spend/batch', async ({ body }, reply) => {
  const outcomes = await charge(batchSchema.parse(body).items);
  reply.type('application/json');
  return `{"results":[${Array.from(outcomes, (outcome) => RESULT_TEXTS[outcome]).join()}]}`;
});

console.log(await app.listen({ port: 0, host: '127.0.0.1' }));
