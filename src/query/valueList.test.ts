import { parseList, writeList } from './valueList';

test.each([
  ['a column', 'a\r\nb\r\n\r\nc\r\n'],
  ['old Mac lines', 'a\rb\rc'],
  ['a row', 'a\tb\t\tc\n'],
  ['commas', 'a, b ,c,'],
  ['semicolons', ' a;b;;c '],
  ['a mix, with repeats', 'a,b\nb;c\ta\n'],
  ['a CSV file', '\uFEFF"a"\n""\n "b" ,"c"\n'],
  ['a list from SQL', "'a', 'b',\n'c'"],
  ['spaces from a web page', '\u00A0a\u00A0\n b\nc\u00A0'],
])('%s gives its values', (_, text) => {
  expect(parseList(text)).toEqual(['a', 'b', 'c']);
});

test('quotes keep separators and spaces, and other text stays as it is', () => {
  expect(parseList('"a,b";" c "\n"say ""hi"""\n007\no\'neil\nhall 2\n5" disk\n#1')).toEqual([
    'a,b',
    ' c ',
    'say "hi"',
    '007',
    "o'neil",
    'hall 2',
    '5" disk',
    '#1',
  ]);
});

test('a quote that is never closed is refused', () => {
  expect(() => parseList('a\n"b\nc')).toThrow();
});

test('any values survive being written and read', () => {
  const values = ["'a'", 'a,b', 'a;b', 'a\tb', 'a\nb', ' a', 'a\u00A0', '"a"', '${x}', 'é', "'z'"];
  expect(parseList(writeList(values))).toEqual(values);
});
