/** Calls, plans, and the drivers that run them. */
@NullMarked
package dev.resilience.core.internal.engine;

import org.jspecify.annotations.NullMarked;
