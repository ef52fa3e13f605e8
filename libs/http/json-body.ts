import { errorMessage, invalidField, parseJson } from '#core';

const UTF8 = new TextDecoder('utf-8', { fatal: true });

export function parseJsonBody(bytes: Uint8Array, decimalKey?: string): unknown {
  try {
    return parseJson(UTF8.decode(bytes), decimalKey);
  } catch (error) {
    throw invalidField('', `The body is not JSON in UTF-8: ${errorMessage(error)}`);
  }
}
