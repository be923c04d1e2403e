package dev.resilience.jdbc;

class H2MemoryTest extends DatabaseContract {
    @Override
    String url() {
        return "jdbc:h2:mem:deadlines";
    }
}
