// How every picker treats typed text.
import { type KeyboardEvent, useMemo, useState } from 'react';

/** Gives those that hold the text in one of their names: an exact match first, then those that start with it. */
export function bestMatches<T>(choices: T[], typed: string, namesOf: (choice: T) => Array<string | undefined>): T[] {
  const wanted = typed.trim().toLowerCase();
  const tests: Array<(name: string) => boolean> = [
    (name) => name === typed,
    (name) => name.toLowerCase() === wanted,
    (name) => name.toLowerCase().startsWith(wanted),
    (name) => name.toLowerCase().includes(wanted),
  ];
  const passing = (test: (name: string) => boolean) =>
    choices.filter((choice) => namesOf(choice).some((name) => name && test(name)));
  return wanted ? [...new Set(tests.flatMap(passing))] : choices;
}

/**
 * Gives a Select its options for the text typed so far. Enter takes the first, and so does leaving with text typed.
 * optionsFor must be memoised: the highlight goes back to the first whenever the options are made anew.
 */
export function useTyping<T extends object>(
  optionsFor: (typed: string) => T[],
  onLeave: (first: T | undefined, typed: string) => void
) {
  const [typed, setTyped] = useState('');
  const [usedArrows, setUsedArrows] = useState(false);
  // Select keeps its highlight on an option that it has seen before, even when a better match comes above it.
  const options = useMemo(() => optionsFor(typed).map((option) => ({ ...option })), [optionsFor, typed]);
  return {
    options,
    inputValue: typed,
    filterOption: () => true,
    // To block scrolling, an open list covers the page with a sheet, which would swallow the next click.
    menuShouldBlockScroll: false,
    // Otherwise Tab would take whatever the mouse rests on, and not move on.
    tabSelectsValue: usedArrows,
    onKeyDown: ({ key }: KeyboardEvent) => /^Arrow(Up|Down)$/.test(key) && setUsedArrows(true),
    onInputChange: (text: string) => {
      setTyped(text);
      setUsedArrows(false);
    },
    onBlur: () => typed && onLeave(options[0], typed),
  };
}
