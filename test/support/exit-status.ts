// Each takes a command that has been started, as `stack.run` answers it.

/** Answers what it printed. */
export async function expectSuccess(running) {
  const { code, output } = await running;
  expect({ code, output }).toMatchObject({ code: 0 });
  return output;
}

export async function expectRefusal(running, message) {
  expect(await running).toMatchObject({ code: 1, output: expect.stringMatching(message) });
}
