import { useState } from 'react';
import type { Catalog } from '../catalog';
import { splitLeftovers } from '../query/leftovers';
import type { AuditQuery, Changes } from '../types';

/**
 * Holds what a change of view, measure, groups or option leaves no use for, and puts it back with the next change that
 * has one. So the saved query has no leftovers, and a look at the rows does not cost a graph its groups.
 */
export function useShelf(catalog: Catalog): (changed: AuditQuery) => AuditQuery {
  const [shelf, setShelf] = useState<{ question?: string; held: Changes }>({ held: {} });
  return (changed) => {
    const held = shelf.question === changed.queryType ? shelf.held : {};
    const { used, leftovers } = splitLeftovers(catalog, { ...held, ...changed });
    setShelf({ question: changed.queryType, held: leftovers });
    return used;
  };
}
