module com.example.search {
    requires dev.resilience.core;
}
