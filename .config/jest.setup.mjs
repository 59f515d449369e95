import { TextDecoder, TextEncoder } from 'node:util';
import '@testing-library/jest-dom';

// What @grafana/ui uses of a browser and jsdom lacks.
class Observer {
  observe() {}
  unobserve() {}
  disconnect() {}
}
Object.assign(globalThis, {
  TextDecoder,
  TextEncoder,
  IntersectionObserver: Observer,
  ResizeObserver: Observer,
  matchMedia: () => ({ matches: false, addEventListener() {}, removeEventListener() {} }),
});
HTMLCanvasElement.prototype.getContext = () => ({ measureText: (text) => ({ width: 8 * text.length }) });

// A list of no size draws no options.
for (const size of ['clientWidth', 'clientHeight', 'offsetWidth', 'offsetHeight']) {
  Object.defineProperty(HTMLElement.prototype, size, { configurable: true, value: 2000 });
}
