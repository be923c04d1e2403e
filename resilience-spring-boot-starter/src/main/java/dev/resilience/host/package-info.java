/** Tells the core what Spring knows: users, transactions, and which exceptions are business errors. */
@NullMarked
package dev.resilience.host;

import org.jspecify.annotations.NullMarked;
