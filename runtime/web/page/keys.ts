// The browser's names for the places on a keyboard, and what a US keyboard has there.

const NAMES: Record<string, string> = {
  AltLeft: "Alt_L",
  AltRight: "Alt_R",
  Backquote: "`",
  Backslash: "\\",
  BracketLeft: "[",
  BracketRight: "]",
  CapsLock: "Caps_Lock",
  Comma: ",",
  ContextMenu: "Menu",
  ControlLeft: "Control_L",
  ControlRight: "Control_R",
  Equal: "=",
  MetaLeft: "Super_L",
  MetaRight: "Super_R",
  Minus: "-",
  NumLock: "Num_Lock",
  PageDown: "Page_Down",
  PageUp: "Page_Up",
  Period: ".",
  PrintScreen: "Print",
  Quote: "'",
  ScrollLock: "Scroll_Lock",
  Semicolon: ";",
  ShiftLeft: "Shift_L",
  ShiftRight: "Shift_R",
  Slash: "/",
};

const SAME = /^(Escape|Backspace|Tab|Enter|Space|Home|End|Insert|Delete|Pause|F[1-9]|F1[0-2])$/;
const PREFIXED = /^(?:Key|Digit|Arrow)(\w+)$/;
const KEYPAD = /^Numpad(\d|Enter|Multiply|Add|Subtract|Divide|Decimal)$/;

/** The display's name for the key with this `KeyboardEvent.code`, if it has that key. */
export function keyName(code: string): string | undefined {
  const onKeypad = KEYPAD.exec(code)?.[1];
  return (
    NAMES[code] ?? (SAME.exec(code) ?? PREFIXED.exec(code))?.[1] ?? (onKeypad && `KP_${onKeypad}`)
  );
}
