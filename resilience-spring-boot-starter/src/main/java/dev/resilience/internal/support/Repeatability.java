package dev.resilience.internal.support;

/** Whether the state around a call, such as its caller's transaction, is still as the first attempt found it. */
@FunctionalInterface
public interface Repeatability {
    Repeatability ALWAYS = () -> true;
    Repeatability NEVER = () -> false;

    boolean holds();

    default Repeatability and(Repeatability other) {
        if (equals(ALWAYS) || other.equals(ALWAYS)) {
            return equals(ALWAYS) ? other : this;
        }
        return () -> holds() && other.holds();
    }
}
