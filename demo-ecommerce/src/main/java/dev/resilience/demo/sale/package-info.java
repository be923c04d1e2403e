/** Puts the shop under load for a demonstration. No part of this belongs in a real shop. */
@NullMarked
package dev.resilience.demo.sale;

import org.jspecify.annotations.NullMarked;
