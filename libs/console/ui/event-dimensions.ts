/** The labels of the fields that say where an event happened. The dashboard filters by them, and a history file may have them. */
export const EVENT_DIMENSIONS = {
  device: 'Device',
  domain: 'Domain',
  category: 'Category',
} as const;
