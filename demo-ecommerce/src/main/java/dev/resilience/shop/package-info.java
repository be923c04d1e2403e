/** A small shop whose core path stays up. This is the code to copy: each package below is one part of the shop. */
@NullMarked
package dev.resilience.shop;

import org.jspecify.annotations.NullMarked;
