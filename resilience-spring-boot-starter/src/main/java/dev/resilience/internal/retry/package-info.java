/** What a retry must know about a call in a Spring application, besides its writes. */
@NullMarked
package dev.resilience.internal.retry;

import org.jspecify.annotations.NullMarked;
