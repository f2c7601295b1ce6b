/** What messages call the chat settings: the form's labels in the page, and their paths on the command line. */
const IN_PAGE = {
  url: 'the address',
  model: 'the model’s name',
  timeout: 'Timeout in the settings',
  retries: 'Retries in the settings',
  keyPlace: 'the Key field beside the address',
};

const ON_COMMAND_LINE: typeof IN_PAGE = {
  url: 'chat.url',
  model: 'chat.model',
  timeout: 'chat.timeout',
  retries: 'chat.retries',
  keyPlace: 'GYMLET_API_KEY, or in the field in the page',
};

export const CHAT_WORDS = globalThis.location ? IN_PAGE : ON_COMMAND_LINE;
