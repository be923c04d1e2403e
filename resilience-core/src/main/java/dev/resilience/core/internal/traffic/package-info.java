/** Counts of work by priority. */
@NullMarked
package dev.resilience.core.internal.traffic;

import org.jspecify.annotations.NullMarked;
