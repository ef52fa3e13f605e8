import { TokenType, Tokenizer, TokenizerError } from '@streamparser/json';
import { ID_RULE, parseJson } from '#core';
import { InvalidFileError, type LineErrors, MAX_LINE_LENGTH } from '#tabular';

type Place = 'start' | 'key' | 'colon' | 'list' | 'firstId' | 'id' | 'afterId' | 'afterList' | 'end';

/** The whole grammar of `{"userIds": [id, …]}`. Anything else, nesting included, is refused at its first token. */
const NEXT: Record<Place, Partial<Record<TokenType, Place>>> = {
  start: { [TokenType.LEFT_BRACE]: 'key' },
  key: { [TokenType.STRING]: 'colon' },
  colon: { [TokenType.COLON]: 'list' },
  list: { [TokenType.LEFT_BRACKET]: 'firstId' },
  firstId: {
    [TokenType.STRING]: 'afterId',
    [TokenType.NUMBER]: 'afterId',
    [TokenType.NULL]: 'afterId',
    [TokenType.RIGHT_BRACKET]: 'afterList',
  },
  id: { [TokenType.STRING]: 'afterId', [TokenType.NUMBER]: 'afterId', [TokenType.NULL]: 'afterId' },
  afterId: { [TokenType.COMMA]: 'id', [TokenType.RIGHT_BRACKET]: 'afterList' },
  afterList: { [TokenType.RIGHT_BRACE]: 'end' },
  end: {},
};

class ExactTokenizer extends Tokenizer {
  protected override parseNumber(literal: string): number {
    return (parseJson(`[${literal}]`) as [number])[0];
  }
}

interface Item {
  readonly position: number;
  /** Empty for a `null`. */
  readonly id: string;
}

export async function* readJsonIds(text: AsyncIterable<string>, errors: LineErrors): AsyncGenerator<Item[]> {
  const tokenizer = new ExactTokenizer();
  let place = 'start' as Place;
  let position = 0;
  let items: Item[] = [];
  let lengthSinceToken = 0;
  const wrongShape = (): Error =>
    InvalidFileError.at(
      position + 1,
      'The body must be JSON of the form {"userIds": ["u1", "u2"]}, with no other field.',
    );

  tokenizer.onToken = ({ token, value }) => {
    const next = NEXT[place][token];
    if (next === undefined || (place === 'key' && value !== 'userIds')) throw wrongShape();
    place = next;
    lengthSinceToken = 0;
    if (next !== 'afterId') return;
    position++;
    if (typeof value === 'number' && !Number.isSafeInteger(value)) {
      errors.add(position, 'This id is a number that JSON cannot carry exactly. Send it as a string.');
    } else items.push({ position, id: String(value ?? '') });
  };
  try {
    for await (const piece of text) {
      if ((lengthSinceToken += piece.length) > MAX_LINE_LENGTH)
        throw InvalidFileError.at(position + 1, `The id ${ID_RULE}.`);
      tokenizer.write(piece);
      yield items;
      items = [];
    }
    tokenizer.end();
  } catch (error) {
    throw error instanceof TokenizerError ? wrongShape() : error;
  }
  if (place !== 'end') throw wrongShape();
}
