/** The statements of one transaction, each with its parameters. */
export type Transaction = readonly (readonly [sql: string, ...parameters: (string | number)[]])[];

export type WriterRequest = Transaction | 'close';

/** Null once the transaction is on disk, or else why it failed. */
export type WriterReply = null | { readonly message: string; readonly code: string | undefined };
