/** Tells the core what Spring knows: users, transactions, and which exceptions are business errors. */
@NullMarked
package dev.resilience.internal.failures;

import org.jspecify.annotations.NullMarked;
