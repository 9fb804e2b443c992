FROM python:3.11.14-slim-bookworm AS build
RUN pip install --no-cache-dir uv==0.14.0
ENV UV_PROJECT_ENVIRONMENT=/opt/panfill UV_COMPILE_BYTECODE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /source
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-default-groups --extra database --no-install-project
COPY . .
RUN uv sync --frozen --no-default-groups --extra database --no-editable

FROM python:3.11.14-slim-bookworm
RUN useradd --uid 10001 --create-home panfill
COPY --from=build /opt/panfill /opt/panfill
USER 10001
WORKDIR /home/panfill
ENV PATH=/opt/panfill/bin:$PATH NUMBA_CACHE_DIR=/home/panfill/.cache/numba PYTHONUNBUFFERED=1
# Filling a long record compiles the model, so that containers need not.
RUN python -c "from simulators.synthetic import network; network(2, 40).to_csv('in.csv')" \
    && panfill fill in.csv -o out.csv \
    && rm in.csv out.csv
# A volume that is mounted here takes this folder's owner.
RUN mkdir sent
ENTRYPOINT ["panfill"]
CMD ["--help"]
