import { createTheme } from "@mantine/core";

const field = {
  defaultProps: {
    inputWrapperOrder: ["label", "input", "error", "description"],
  },
};

const textField = {
  defaultProps: {
    ...field.defaultProps,
    spellCheck: false,
    autoCapitalize: "none",
    autoComplete: "off",
  },
};

/** Defaults of components. Colours and sizes are in theme.css. */
export const theme = createTheme({
  respectReducedMotion: true,
  components: {
    // Locking the scroll injects a <style> element; shell.css does it instead.
    Modal: {
      defaultProps: {
        lockScroll: false,
        centered: true,
        // It would be a second banner.
        attributes: { header: { role: "none" } },
        closeButtonProps: { "aria-label": "Close" },
        transitionProps: { duration: 0 },
      },
    },
    Menu: {
      defaultProps: {
        position: "bottom-end",
        shadow: "md",
        withInitialFocusPlaceholder: false,
        transitionProps: { duration: 0 },
      },
    },
    Autocomplete: textField,
    NativeSelect: field,
    Textarea: textField,
    TextInput: textField,
  },
});
