/** Turns a cart into an order and takes its stock (P0), and gives the stock back if the order is not paid (P1). */
@NullMarked
package dev.resilience.shop.checkout;

import org.jspecify.annotations.NullMarked;
