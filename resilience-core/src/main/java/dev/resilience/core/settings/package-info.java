/** Turns settings as people type them into validated records, and says what is wrong with them. */
@NullMarked
package dev.resilience.core.settings;

import org.jspecify.annotations.NullMarked;
