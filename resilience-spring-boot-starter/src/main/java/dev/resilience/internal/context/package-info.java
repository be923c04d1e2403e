/**
 * Carries the current call, its deadline and its caller across threads and Reactor contexts, and reports a handler's
 * refusal to the HTTP rules around it.
 */
@NullMarked
package dev.resilience.internal.context;

import org.jspecify.annotations.NullMarked;
