/** The Spring AOP advisor of the guards, whose order an application's own aspects can refer to. */
@NullMarked
package dev.resilience.aop;

import org.jspecify.annotations.NullMarked;
