/** The operator's live page, and the recent traffic that it draws. */
@NullMarked
package dev.resilience.internal.console;

import org.jspecify.annotations.NullMarked;
