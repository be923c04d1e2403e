package dev.resilience.core.internal;

/** Whether the state around a call, such as its caller's transaction, is still as the first attempt found it. */
@FunctionalInterface
public interface Repeatability {
    Repeatability ALWAYS = () -> true;

    boolean holds();
}
