/** Reads the settings under {@code resilience}, with the place where each was written. */
@NullMarked
package dev.resilience.config;

import org.jspecify.annotations.NullMarked;
