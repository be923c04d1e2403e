/** Bounds the time of each attempt. */
@NullMarked
package dev.resilience.core.timeout;

import org.jspecify.annotations.NullMarked;
