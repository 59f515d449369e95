// Stands in for style sheets, and for the component that fetches icons.
export default function Blank() {
  return null;
}
