import { AjvJsonSchemaValidator } from "./sdk.ts";

/** The official client's validator, without its warnings of unknown formats, which would print a target's text raw. */
export const quietValidator: Pick<AjvJsonSchemaValidator, "getValidator"> = {
  getValidator(schema) {
    const { warn } = console;
    console.warn = (): void => {};
    try {
      // A shared one would take two schemas with one `$id` for the same.
      return new AjvJsonSchemaValidator().getValidator(schema);
    } finally {
      console.warn = warn;
    }
  },
};
