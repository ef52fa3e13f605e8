export async function startRevert(api, { id }) {
  return (await api.post(`/v1/imports/${id}/revert`).expect(202)).body;
}

/** Answers the revert, once it has ended. */
export async function revert(api, imported) {
  return api.ended(await startRevert(api, imported));
}
