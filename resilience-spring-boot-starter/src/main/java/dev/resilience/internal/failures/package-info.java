/** Classifies exceptions and HTTP replies as failures, business errors, denials or client disconnects. */
@NullMarked
package dev.resilience.internal.failures;

import org.jspecify.annotations.NullMarked;
