/** The rule engine behind both web stacks. It is for the library's own use. */
@NullMarked
package dev.resilience.web.rules;

import org.jspecify.annotations.NullMarked;
