/** The history of run-time changes, and the interface for storing them in a place of your own. */
@NullMarked
package dev.resilience.changes;

import org.jspecify.annotations.NullMarked;
