/** The console: a live page for operators, and the recent traffic that it draws. */
@NullMarked
package dev.resilience.internal.console;

import org.jspecify.annotations.NullMarked;
