/** With this, a worker sends all but the tiniest panels to its engine. Its leases outlast Trino's use of every core. */
export const ENGINE_SETTINGS = { ENDCAP_DIRECT_QUERY_ROWS: '1', ENDCAP_JOB_LEASE_SECONDS: '30' };

/** Asks for each panel in a report, and directly, which DuckDB answers. The scenario holds the result to the model. */
export async function expectEnginesToAgree(api, scenario, engine, rounds) {
  const answered = new Set();
  await scenario.compareEveryPanel(rounds, async (panel, params) => {
    const { error, endpoints } = await api.finished(await api.submit([panel, params]), 180_000);
    expect(error).toBeNull();
    const [{ result }] = endpoints;
    // As text, since the order of keys is the ranking in `filters`.
    expect(JSON.stringify(result)).toBe(JSON.stringify(await api.panel(panel, params)));
    if (endpoints[0].engine === engine) answered.add(panel);
    return result;
  });
  expect(answered.size).toBe(6);
}
