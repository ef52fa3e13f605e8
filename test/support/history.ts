export async function startRevert(api, { id }, query = '') {
  return (await api.post(`/v1/imports/${id}/revert?${query}`).expect(202)).body;
}

/** Answers the revert, once it has ended. */
export async function revert(api, imported, query) {
  return api.ended(await startRevert(api, imported, query));
}
