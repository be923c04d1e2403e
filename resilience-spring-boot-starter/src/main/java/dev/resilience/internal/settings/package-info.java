/** Reads the settings under {@code resilience} with their origins, and collects all mistakes for one report. */
@NullMarked
package dev.resilience.internal.settings;

import org.jspecify.annotations.NullMarked;
