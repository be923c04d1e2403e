/** Turns a cart into an order and takes its stock, and gives the stock back if the order is not paid (P0). */
@NullMarked
package dev.resilience.shop.checkout;

import org.jspecify.annotations.NullMarked;
