import type { Campaign } from '../../api/types';

// The console edits four fields of a campaign's content as text. Whatever else it holds is kept as JSON.

const TEXT_FIELDS = ['title', 'text', 'image', 'link'] as const;
const SCRIPT_SCHEMES = ['javascript:', 'vbscript:', 'data:'];

export type ContentDraft = Record<(typeof TEXT_FIELDS)[number] | 'otherContent', string>;

export const BLANK_CONTENT: ContentDraft = { title: '', text: '', image: '', link: '', otherContent: '' };

export function contentDraftOf(content: Campaign['content']): ContentDraft {
  const isText = ([name, value]: [string, unknown]): boolean =>
    TEXT_FIELDS.some((field) => field === name) && typeof value === 'string' && value !== '';
  const entries = Object.entries(content ?? {});
  const others = entries.filter((entry) => !isText(entry));
  return {
    ...BLANK_CONTENT,
    ...Object.fromEntries(entries.filter(isText)),
    otherContent: others.length === 0 ? '' : JSON.stringify(Object.fromEntries(others), null, 2),
  };
}

export function contentOf(draft: ContentDraft): Campaign['content'] {
  const others = parseObject(draft.otherContent);
  const filled = TEXT_FIELDS.filter((field) => draft[field] !== '');
  const twice = filled.find((field) => (others?.[field] ?? '') !== '');
  if (twice !== undefined) throw new Error(`The ${twice} is also in Other content. Keep it in one place.`);
  return filled.length === 0
    ? others
    : { ...others, ...Object.fromEntries(filled.map((field) => [field, draft[field]])) };
}

/** By a browser's own reading of it, which passes over spaces and tabs in a scheme. */
export function schemeOf(address: string): string | undefined {
  return URL.parse(address)?.protocol;
}

export function isScript(address: string): boolean {
  return SCRIPT_SCHEMES.includes(schemeOf(address) ?? '');
}

function parseObject(text: string): Campaign['content'] {
  if (text.trim() === '') return null;
  try {
    if (text.trim().startsWith('{')) return JSON.parse(text, keepDigits) as Campaign['content'];
  } catch {
    // The message below says what is wanted.
  }
  throw new Error('Other content must be JSON, such as {"badge": "New"}.');
}

/** A number goes to the service as it was typed, to be refused there if it would have to be rounded. */
function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  if (typeof value !== 'number' || context?.source === undefined) return value;
  return (JSON as JSON & { rawJSON(text: string): unknown }).rawJSON(context.source);
}
