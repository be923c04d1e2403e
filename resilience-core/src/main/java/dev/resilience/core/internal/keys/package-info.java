/** Bounded state for each key. */
@NullMarked
package dev.resilience.core.internal.keys;

import org.jspecify.annotations.NullMarked;
