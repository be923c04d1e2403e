/** Reads the settings under {@code resilience}, with the place where each was written. */
@NullMarked
package dev.resilience.internal.settings;

import org.jspecify.annotations.NullMarked;
