/** Kotlin's signatures and results, and its coroutines as publishers for the Reactor driver. */
@NullMarked
package dev.resilience.internal.kotlin;

import org.jspecify.annotations.NullMarked;
