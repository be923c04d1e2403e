/** Limits how many calls run at once. */
@NullMarked
package dev.resilience.core.internal.bulkhead;

import org.jspecify.annotations.NullMarked;
