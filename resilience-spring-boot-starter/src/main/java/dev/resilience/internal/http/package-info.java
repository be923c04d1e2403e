/** The rule engine behind both web stacks. It is for the library's own use. */
@NullMarked
package dev.resilience.internal.http;

import org.jspecify.annotations.NullMarked;
